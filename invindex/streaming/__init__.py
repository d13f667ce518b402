"""Runs anyone's scripts as Hadoop Streaming would: one of --mapper, or an edited one of ours."""
