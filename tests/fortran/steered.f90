! Runs until its control has been set, and then goes back to step 1 when it is asked to.
program steered
  use, intrinsic :: iso_fortran_env, only: real64
  use job
  use apio
  implicit none
  type(apio_stream) :: out
  real(real64), target :: gain = 1
  real(real64) :: time
  integer :: step = 0, back = -1

  call start_job()
  call apio_open(world, 'results', 'every=0,steer=on', out)
  call apio_add_control(out, 'gain', gain)
  call execute_command_line('apio steer results set gain=2 && apio steer results rewind 1', &
    wait=.false.)
  do while (back < 0)
    step = step + 1
    call apio_begin_step(out, step, real(step, real64))
    if (step == 1) call apio_request_snapshot(out)
    call apio_end_step(out)
    call apio_rewind_requested(out, back)
  end do
  print '(a, f3.1)', 'before: ', gain
  call apio_restore(out, back, step, time)
  print '(a, f3.1, 1x, i0)', 'after: ', gain, step
  call apio_close(out)
  call end_job()
end program
