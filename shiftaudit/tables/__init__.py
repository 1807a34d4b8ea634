"""Reading tables, and what their columns mean. Knows no metric."""
