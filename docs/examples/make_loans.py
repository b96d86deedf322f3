"""Write loans.xlsx, the made-up workbook of docs/analyst.md. Run it in this folder; it needs openpyxl."""

import datetime as dt

import numpy as np
from openpyxl import Workbook

ROWS = 4000
HEADER = ["loan", "opened", "purpose", "region", "income", "amount", "debt ratio", "late payments", "outcome"]


def loan(number, random):
    opened = dt.date(2023, 1, 1) + dt.timedelta(days=int(random.integers(730)))
    purpose = str(
        random.choice(["car", "home", "study", "business", "travel"], p=[0.3, 0.3, 0.15, 0.15, 0.1])
    )
    region = str(random.choice(["north", "south", "east", "west"]))
    income = int(round(random.lognormal(10.6, 0.4), -2)) if random.random() > 0.06 else "n/a"
    amount = int(round(random.lognormal(9.2, 0.6), -2))
    debt, late = round(random.beta(3, 6), 2), int(random.poisson(0.55))
    risk = 0.025
    if late >= 2:
        risk = 0.62 if debt > 0.35 else 0.08
    elif purpose in ("business", "travel") and debt > 0.45:
        risk = 0.34
    outcome = "default" if random.random() < risk else "repaid"
    return [f"L{number:05}", opened, purpose, region, income, amount, debt, late, outcome]


def main():
    random, book = np.random.default_rng(0), Workbook()
    book.active.title = "Notes"
    book.active.append(["Made-up loans. No row describes a real person."])
    sheet = book.create_sheet("Loans")
    for row in [["Personal loans, 2023 and 2024"], [], HEADER, *(loan(at, random) for at in range(ROWS))]:
        sheet.append(row)
    book.save("loans.xlsx")


if __name__ == "__main__":
    main()
