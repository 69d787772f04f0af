"""One module per modifier kind, each with a `KIND`. `config/modifier_kinds.py` discovers them.

Blender's process imports these modules, so they reach numba kernels only through their `ModifierContext`.
"""
