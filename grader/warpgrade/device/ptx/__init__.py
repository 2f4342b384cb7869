"""Parses PTX text into a tree. The text is untrusted: anything malformed raises `PtxError`."""

from warpgrade.device.ptx.parser import parse
from warpgrade.device.ptx.syntax import Function, Module, PtxError, Variable

__all__ = ["Function", "Module", "PtxError", "Variable", "parse"]
