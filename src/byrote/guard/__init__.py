"""Policy, budgets, secrets and redaction."""
