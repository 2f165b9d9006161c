"""Claims about bytes, machine code, and ELF, PE and Mach-O files."""
