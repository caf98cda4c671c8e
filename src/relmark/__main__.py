from relmark.cli import main

main(prog_name="relmark")
