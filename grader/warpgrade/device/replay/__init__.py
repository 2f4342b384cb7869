"""Records a program's call, so that the device can replay it on new inputs.

In a call with host arrays, the host may only move data. So each upload is traced to runs of bytes
in the inputs and in earlier downloads, and each output to runs in the downloads. A replay repeats
those moves. Anything that the host computed keeps its old value, which makes the replayed answer
wrong.

A call that the host steers cannot be replayed on new inputs. It is recorded on two instead, and
`steering` compares them.
"""
