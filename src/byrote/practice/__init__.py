"""A credit-union back office to practise on, as hostile as a real one."""
