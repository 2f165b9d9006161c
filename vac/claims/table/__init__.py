"""`csv_stat`: exact figures of a table, as people and spreadsheets save one."""
