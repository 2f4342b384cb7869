"""The intermediate representation between PTX and the machine, and what builds it."""
