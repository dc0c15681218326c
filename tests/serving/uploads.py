"""Files that the service's tests send."""

import io

from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas


def partly_scanned_pdf():
    canvas = Canvas(content := io.BytesIO())
    canvas.drawString(72, 720, "The council met on Monday. It voted to repair the old bridge before the winter.")
    canvas.showPage()
    canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 0, 595, 842)
    canvas.save()
    return content.getvalue()
