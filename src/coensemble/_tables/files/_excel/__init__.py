"""Excel workbooks.

An existing workbook is read and edited as XML, a row at a time. No reading library gives a cell's
formula, its saved result and its error value in one pass, and saving with openpyxl would drop
charts and the results of all formulas.
"""

from coensemble._tables.files._excel._file import ExcelFile
from coensemble._tables.files._excel._new import write_excel

__all__ = ["ExcelFile", "write_excel"]
