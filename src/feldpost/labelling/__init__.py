"""The work behind the review page: suggestions, queues, the audit, and taking decisions."""
