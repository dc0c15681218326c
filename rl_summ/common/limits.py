"""Sizes past which input is refused."""

MAX_DOCUMENT_CHARS = 5_000_000
MAX_SENTENCE_CHARS = 100_000
MAX_SUMMARY_CHARS = 20_000
MAX_QUERY_CHARS = 10_000
MAX_SETTINGS_BYTES = 1_000_000
MAX_PDF_PAGES = 5_000
MAX_FILE_BYTES = 250_000_000
"""Of a PDF, an e-mail, a Word document or a workbook, after any decompression. They are read whole into memory."""
MAX_WRAPPED_TABLE_BYTES = 2_000_000_000
"""Of Parquet or Arrow inside a compressed file or from a pipe, for the same reason."""
MAX_HTML_CHARS = 20_000_000
MAX_XML_BYTES = 400_000_000
"""Of one part of a Word document or a workbook."""
READ_SECONDS, READ_SECONDS_PER_MB, READ_SECONDS_PER_CHAR = 3, 2, 2e-5
"""The CPU time for reading a file: at first, for each megabyte that is stored, and for each character of text found."""
READ_MEMORY_MB, READ_MEMORY_MB_PER_MB = 600, 50
MAX_SCORED_ROWS, MAX_SCORED_CHARS = 1_000_000, 250_000_000
"""Of all that `score` is given, which it holds in memory."""
MAX_REQUEST_BYTES = 32_000_000
MAX_UPLOADED_ROWS = 1_000
