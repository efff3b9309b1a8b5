from mrfbench.cli import main

main(prog_name="mrfbench")
