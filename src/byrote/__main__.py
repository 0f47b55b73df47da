from byrote.cli import main

main()
