action: edit
at: 2026-12-26T11:27:29Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: plans
  summary: A change of several files is a plan that the next holder finishes or undoes.
  content: A change of several steps is written down as a plan before the first rename. Whoever takes the lease over finishes it or takes it back, and the lease's folder alone tells how far it came. Keep no progress anywhere else.
  about:
    - mpfs/store/plan.py
  created: 2026-12-25T07:04:56Z
  verified:
    mpfs/store/plan.py: ac3714867def9500aa3b34fca4eb43869f4ff055
