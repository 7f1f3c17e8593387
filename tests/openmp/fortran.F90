! The constructs and the library's routines as Fortran calls them. Its arguments are those of cases.c.
program fortran
  use omp_lib
  implicit none
  character(*), parameter :: names(*) = [character(16) :: 'recursion', 'dependences', 'copies', 'taskloops', &
                                         'reductions', 'detach', 'settings', 'nest_locks', 'threadprivate', 'target', &
#if __GNUC__ >= 13
                                         'inoutset', 'all_memory', 'taskwait_nowait', 'explicit_task', &
#endif
                                         'mutexinoutset', 'priority', 'cancellation']
  character(16) :: name
  integer :: round

  if (command_argument_count() == 0) then
    print '(a, " served")', (trim(names(round)), round = 1, size(names))
    stop
  end if
  call get_command_argument(1, name)
  do round = 1, 3
    if (name == 'priority') then
      call check_priority()
      cycle
    end if
    !$omp parallel
    if (name == 'threadprivate') call check_threadprivate()
    !$omp single
    select case (name)
    case ('recursion');   call require(fibonacci(16, .false.) == 987, 'fibonacci')
    case ('dependences'); call check_dependences()
    case ('copies');      call check_copies()
    case ('taskloops');   call check_taskloops()
    case ('reductions');  call check_reductions()
    case ('detach');      call check_detach()
    case ('settings');    call check_settings()
    case ('nest_locks');  call check_nest_locks()
    case ('target');      call check_target()
    case ('mutexinoutset'); call check_mutexinoutset()
    case ('cancellation');  call check_cancellation()
#if __GNUC__ >= 13
    case ('inoutset');        call check_inoutset()
    case ('all_memory');      call check_all_memory()
    case ('taskwait_nowait'); call check_taskwait_nowait()
    case ('explicit_task');   call check_explicit_task()
#endif
    end select
    !$omp end single
    !$omp end parallel
  end do

contains

  subroutine require(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (.not. condition) error stop 'FAILED: ' // what
  end subroutine

  ! Adds 1, after giving a task that should wait the time to start too early.
  subroutine write_late(cell, before)
    integer, volatile :: cell
    integer, value :: before
    interface
      subroutine usleep(microseconds) bind(c)
        use iso_c_binding, only: c_int
        integer(c_int), value :: microseconds
      end subroutine
    end interface
    call require(cell == before, 'too early')
    call usleep(300)
    call require(cell == before, 'not alone')
    cell = before + 1
  end subroutine

  ! It has no priorities, since libgomp's taskwait crashes if another parent's task has a higher one than its own.
  recursive integer function fibonacci(n, is_final) result(total)
    integer, value :: n
    logical, value :: is_final
    integer :: a, b
    call require(omp_in_final() .eqv. is_final, 'omp_in_final')
    total = n
    if (n < 2) return
    !$omp task shared(a) untied if(n /= 9)
    a = fibonacci(n - 1, is_final)
    !$omp end task
    !$omp task shared(b) final(n < 6) mergeable
    b = fibonacci(n - 2, is_final .or. n < 6)
    !$omp end task
    !$omp taskyield
    !$omp taskwait
    total = a + b
  end function

  subroutine check_dependences()
    integer :: blocks(4, 9), total, j, step
    integer(omp_depend_kind) :: object
    blocks = 0
    total = 0
    !$omp depobj(object) depend(mutexinoutset: total)
    do step = 1, 20
      do j = 1, 8
        !$omp task depend(inout: blocks(1, j)) shared(blocks)
        blocks(:, j) = blocks(:, j) + j
        !$omp end task
      end do
      ! GCC 12 leaves out an iterator's last value, so there is a spare column.
      !$omp task depend(iterator(k = 1:9), in: blocks(1, k)) depend(depobj: object) shared(blocks, total)
      call require(sum(blocks) == 144 * step, 'iterator')
      total = total + step
      !$omp end task
    end do
    !$omp taskwait depend(in: total)
    call require(total == 210, 'mutexinoutset')
    !$omp depobj(object) destroy
    !$omp taskwait
  end subroutine

  subroutine check_priority()
    integer :: order(3), count, i
    count = 0
    !$omp parallel num_threads(1)
    do i = 1, 3
      !$omp task priority(mod(2 * i, 5))
      count = count + 1
      order(count) = i
      !$omp end task
    end do
    !$omp end parallel
    call require(all(order == [2, 1, 3]), 'the highest first')
  end subroutine

  subroutine check_mutexinoutset()
    integer :: x, i
    x = 0
    !$omp task depend(out: x) shared(x)
    call write_late(x, 0)
    !$omp end task
    do i = 1, 6
      !$omp task depend(mutexinoutset: x) shared(x)
      call write_late(x, max(x, 1))
      !$omp end task
    end do
    !$omp task depend(in: x) shared(x)
    call require(x == 7, 'the reader')
    !$omp end task
    !$omp taskwait
  end subroutine

  subroutine check_cancellation()
    integer :: ran, i
    ran = 0
    !$omp taskgroup
    do i = 1, 20
      !$omp task depend(inout: ran) shared(ran)
      !$omp cancellation point taskgroup
      !$omp cancel taskgroup if(i == 6)
      ran = ran + 1
      !$omp end task
    end do
    !$omp end taskgroup
    call require(omp_get_cancellation() .and. ran == 5, 'those before the cancel')
  end subroutine

#if __GNUC__ >= 13
  subroutine check_inoutset()
    integer :: cells(0:4), i
    cells = 0
    !$omp task depend(out: cells(0)) shared(cells)
    call write_late(cells(0), 0)
    !$omp end task
    do i = 1, 4
      !$omp task depend(inoutset: cells(0)) shared(cells)
      call write_late(cells(i), cells(0) - 1)
      !$omp end task
    end do
    !$omp task depend(in: cells(0)) shared(cells)
    call require(all(cells == 1), 'the reader')
    !$omp end task
    !$omp taskwait
  end subroutine

  subroutine check_all_memory()
    integer :: x, y
    x = 0
    !$omp task depend(out: x) shared(x)
    call write_late(x, 0)
    !$omp end task
    !$omp task depend(inout: omp_all_memory) shared(x)
    call write_late(x, 1)
    !$omp end task
    !$omp task depend(in: y) shared(x)
    call write_late(x, 2)
    !$omp end task
    !$omp taskwait
    call require(x == 3, 'all three')
  end subroutine

  subroutine check_taskwait_nowait()
    integer :: x, y
    x = 0
    !$omp task depend(out: x) shared(x)
    call write_late(x, 0)
    !$omp end task
    !$omp taskwait depend(in: x) depend(out: y) nowait
    !$omp task depend(in: y) shared(x)
    call write_late(x, 1)
    !$omp end task
    !$omp taskwait
    call require(x == 2, 'both')
  end subroutine

  subroutine check_explicit_task()
    !$omp task
    call require(omp_in_explicit_task(), 'inside')
    !$omp end task
    !$omp taskwait
    call require(.not. omp_in_explicit_task(), 'outside')
  end subroutine
#endif

  subroutine check_copies()
    integer, allocatable :: numbers(:)
    character(5) :: word
    integer :: i
    do i = 1, 200
      allocate (numbers(i), source=i)
      word = 'first'
      !$omp task firstprivate(numbers, word) if(mod(i, 3) /= 0)
      call require(sum(numbers) == i * i .and. word == 'first', 'the copy')
      numbers = 0
      !$omp end task
      call require(all(numbers == i), 'the original')
      word = 'later'
      deallocate (numbers)
    end do
    !$omp taskwait
  end subroutine

  subroutine check_taskloops()
    integer :: grid(9, 7), i, j, last
    grid = 0
    !$omp taskloop collapse(2) grainsize(5) shared(grid) lastprivate(last)
    do j = 1, 7
      do i = 9, 1, -2
        grid(i, j) = grid(i, j) + 1
        last = 10 * j + i
      end do
    end do
    call require(last == 71, 'lastprivate')
    !$omp taskloop num_tasks(3) priority(1) nogroup shared(grid)
    do i = 2, 8, 2
      grid(i, :) = grid(i, :) + 1
    end do
    !$omp taskwait
    call require(all(grid == 1), 'each iteration once')
  end subroutine

  subroutine check_reductions()
    integer :: total, bins(3), i
    total = 0
    bins = 0
    !$omp taskgroup task_reduction(+: bins)
    !$omp taskloop reduction(+: total) in_reduction(+: bins) grainsize(4)
    do i = 1, 99
      total = total + i
      bins(mod(i, 3) + 1) = bins(mod(i, 3) + 1) + 1
    end do
    !$omp end taskgroup
    call require(total == 4950 .and. all(bins == 33), 'the sums')
  end subroutine

  subroutine check_detach()
    integer(omp_event_handle_kind) :: event
    integer :: steps(2)
    steps = 0
    !$omp task detach(event) depend(out: steps(:)) shared(steps)
    steps(1) = 1
    !$omp end task
    !$omp task depend(in: steps(:)) shared(steps)
    call require(all(steps == 1), 'the successor')
    !$omp end task
    steps(2) = 1
    call omp_fulfill_event(event)
    !$omp taskwait
  end subroutine

  subroutine check_settings()
    integer(omp_sched_kind) :: schedule
    integer :: i, chunk
    do i = 1, 20
      call omp_set_num_threads(i)
      call omp_set_schedule(omp_sched_guided, int(i, 8))
      call omp_set_dynamic(mod(i, 2) == 0)
      call omp_set_max_active_levels(i)
      call omp_set_default_device(int(i, 8))
      !$omp task private(schedule, chunk)
      call require(omp_get_dynamic() .eqv. mod(i, 2) == 0, 'dynamic')
      call require(omp_get_max_active_levels() == i, 'levels')
      call require(omp_get_default_device() == i, 'device')
      call omp_get_schedule(schedule, chunk)
      call require(omp_get_max_threads() == i .and. schedule == omp_sched_guided .and. chunk == i, 'inherited')
      call omp_set_num_threads(99_8)
      call omp_set_schedule(omp_sched_static, 99)
      !$omp end task
    end do
    !$omp taskwait
    call omp_get_schedule(schedule, chunk)
    call require(omp_get_max_threads() == 20 .and. chunk == 20, 'kept')
  end subroutine

  subroutine check_nest_locks()
    integer(omp_nest_lock_kind) :: lock
    call omp_init_nest_lock(lock)
    call omp_set_nest_lock(lock)
    !$omp task shared(lock) if(.false.)
    call require(omp_test_nest_lock(lock) == 0, 'the child')
    !$omp end task
    call require(omp_test_nest_lock(lock) == 2, 'the owner')
    call omp_unset_nest_lock(lock)
    call omp_unset_nest_lock(lock)
    call omp_destroy_nest_lock(lock)
  end subroutine

  subroutine check_threadprivate()
    integer, save :: own
    !$omp threadprivate(own)
    integer :: i
    own = omp_get_thread_num()
    !$omp barrier
    do i = 1, 50
      !$omp task
      call require(own == omp_get_thread_num(), 'threadprivate')
      !$omp end task
    end do
  end subroutine

  subroutine check_target()
    integer :: x(4)
    !$omp task depend(out: x) shared(x)
    x = 1
    !$omp end task
    !$omp target nowait depend(inout: x) map(tofrom: x)
    x = 2 * x
    !$omp end target
    !$omp taskwait
    call require(all(x == 2), 'target')
  end subroutine
end program
