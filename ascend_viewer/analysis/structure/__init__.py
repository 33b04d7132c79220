"""Infers the model behind a list of kernels: its phases, passes, layers, blocks and modules.

`inference.structure_of` is the entry point, and docs/methods/model.md gives the method. The
modules share these words:

A *landmark* is what a kernel does in a model, told from its type: attention, a norm, a matrix
*product* and so on (`landmarks`).

The *spine* is the list of kernels that run in the order of the model's code. A *place* is an index
into it, and a *lane* is the part of it that one of several concurrent micro-batches runs (`spine`).

An *anchor* is a kernel that only one kind of block has, such as an attention kernel. Blocks are
found around their anchors (`blocks`), and layers are made of blocks (`layers`).

A *seam* is what runs between the last anchor of one layer and the first of the next (`seams`).

A *pass* is one trip through the layers, forward or backward (`passes`).
"""
