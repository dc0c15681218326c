from rl_summ.cli.app import main

main()
