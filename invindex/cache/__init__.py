"""Search's cache: the parts of one index, compiled into one SQLite file.

The documents are shared among *segments*, each small enough to be compiled in memory. Within one,
they are numbered from 0 in the order of their names. A segment has these *columns*, each a packed
array that is cut into the rows of the table `chunks`:

    lengths, fingerprints    an item for each document
    numbers, counts          an item for each posting: its document's number, and its tf
    keys                     an item for each occurrence, if the index has positions
    names                    not an array: a chunk has some names, with a NUL between two

A key is `number * stride + position`, where the stride is larger than any position in the segment.
So the words of a phrase have keys in a row, and a phrase is found by intersecting sets of numbers.

A *run* is some of one term's postings, in the order of their numbers. It is a whole line of a part,
or a piece of a long one. The table `runs` says where each is in the columns, and its rows are in
the order of segments and terms. The table `directory` describes the segments.

SQLite does not notice most damage, so every row has a checksum.
"""
