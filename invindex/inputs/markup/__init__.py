"""Parsers of the markup that documents come in: HTML, SGML, XML, wikitext and MIME."""
