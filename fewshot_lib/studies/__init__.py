"""Which runs answer which question: tables, claims, verdicts and tuning. Nothing here draws."""
