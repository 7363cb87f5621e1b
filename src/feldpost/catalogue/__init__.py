"""What people write and read: label sheets, decisions, results and exports."""
