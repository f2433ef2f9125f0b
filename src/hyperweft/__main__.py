from hyperweft.cli import main

main(prog_name="hyperweft")
