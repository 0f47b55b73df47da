"""The service's keys, and what each may ask of it, whichever door the request came through."""
