"""Reads a folder or zip of a class's work. Nothing is ever unpacked onto the disk.

`archive.py` lists the files, and a module for each platform works out whose they are. `roster.py`
makes the list of students, and `uploads.py` reads one student's files as a submission.
"""
