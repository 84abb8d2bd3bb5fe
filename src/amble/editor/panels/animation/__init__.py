"""The Animation, Animator Graph, Animator, Sequencer and Preview windows."""
