"""One page for a collection: the public site, and in its working view the result of `sort`."""
