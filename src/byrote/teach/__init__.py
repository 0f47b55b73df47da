"""Ways to teach a task, and the compiler and proof that turn a journal into a capability."""
