"""What would mislead in a prepared table. docs/tables.md gives each rule and its limits."""
