"""A report that carries its evidence: each link to a source is a claim, and is checked as one."""

from .checking import check, verify_report

__all__ = ["check", "verify_report"]
