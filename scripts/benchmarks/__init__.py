"""The sections of scripts/bench. Each is a function that takes a `Bench` and prints its figures."""
