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

If the index has fields or stored text, each segment has a second one for its *details*, with the
same names and numbers. Its terms are those of the fields, as in `subject:coal`, and always have
keys. It has these further columns:

    places, first_places     where each document's lines are in the blocks of the store
    FIELD:TYPE               not an array: a chunk has some values in order, and their documents

The blocks are copied as they are, one to a chunk, so that no query has to fetch anything from HDFS.
Documents that are in the store but have no term get segments of their own, whose length is 0.

SQLite does not notice most damage, so every row has a checksum.
"""
