"""The worker's side of tasks: starts agents and checks, and hands problems back."""
