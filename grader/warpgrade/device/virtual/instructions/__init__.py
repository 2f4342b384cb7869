"""PTX's instructions, one file for each family. Each declares its meaning and its cost.

`table` has the decorators that declare an instruction, and `registry` imports every family.
"""
