"""Time byrote beside plain Playwright scripts that do the same tasks, interleaved in one run.

Both sides stay signed in, reload nothing between runs and get a new input each time. byrote runs with every
guard and its default evidence on. Every answer is checked against the app's own data.
"""
