from chalklm.cli import main

main()
