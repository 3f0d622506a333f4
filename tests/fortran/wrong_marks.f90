! Three fields of 4 cells a rank, which hold their step when it ends. Only one has right marks.
program wrong_marks
  use job
  use apio
  implicit none

  double precision, target, asynchronous :: right(4), early_lu(4), late_fu(4)
  type(apio_stream) :: out
  type(apio_layout) :: cells
  integer :: step

  call start_job()
  call apio_open(world, 'results', '', out)
  call apio_list_layout(out, 4, cells)
  call apio_add_field(out, 'right', right, cells)
  call apio_add_field(out, 'early_lu', early_lu, cells)
  call apio_add_field(out, 'late_fu', late_fu, cells)
  do step = 1, 8
    late_fu = -1
    call apio_begin_step(out, step, dble(step))
    call apio_iwait(right)
    right = step
    call apio_iwrite(right)

    call apio_iwait(early_lu)
    early_lu = -1
    call apio_iwrite(early_lu)
    early_lu = step

    call apio_iwait(late_fu)
    late_fu = step
    call apio_iwrite(late_fu)
    call apio_end_step(out)
  end do
  call apio_close(out)
  call end_job()
end program
