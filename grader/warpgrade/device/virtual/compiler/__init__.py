"""Turns a parsed kernel into the array of instructions that the machine runs."""
