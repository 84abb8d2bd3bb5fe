"""The documents and commands behind the Animation, Animator, Sequencer and Preview windows."""
