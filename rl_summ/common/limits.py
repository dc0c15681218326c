"""Sizes past which input is refused."""

MAX_DOCUMENT_CHARS = 5_000_000
MAX_SENTENCE_CHARS = 100_000
MAX_SUMMARY_CHARS = 20_000
MAX_SETTINGS_BYTES = 1_000_000
MAX_PDF_PAGES = 5_000
MAX_FILE_BYTES = 1_000_000_000
"""Of a file that is read whole into memory, after any decompression: a PDF, an e-mail, a workbook."""
MAX_HTML_CHARS = 20_000_000
MAX_DOCX_XML_BYTES = 40_000_000
MAX_XLSX_XML_BYTES = 400_000_000
