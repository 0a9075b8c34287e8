from writerid.cli import main

main()
