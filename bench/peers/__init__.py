"""The programs that invindex is compared with."""
