"""The entry point: wires everything together."""
