"""A job that runs the Python source sent on its socket `source`. It is used to test a sandbox."""

from warpgrade.sandbox.interface import inherited_sockets

if __name__ == "__main__":
    with inherited_sockets()["source"].makefile("rb") as stream:
        source = stream.read()
    exec(compile(source, "<source>", "exec"), {"__name__": "__main__"})
