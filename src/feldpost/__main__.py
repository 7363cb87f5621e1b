from feldpost.cli.app import main

main()
