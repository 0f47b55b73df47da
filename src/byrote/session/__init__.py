"""The one door to a surface: observe, act and wait, under the app's policy."""
