from hubbub_cli.main import main

main()
