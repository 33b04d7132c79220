"""Everything of a rank that has a time, arranged for drawing.

A slice is one bar. A track is a stream, a thread or the like, and has one lane per nesting depth;
the slices of a lane are sorted and never overlap, so every question about them is a binary search.

`tracks` says which rows go on which track, `building` stacks them into the `Timeline` of `lanes`,
and `pyramid` adds the summaries from which `pixels` draws a frame at the same cost at any zoom.
"""
