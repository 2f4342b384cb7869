"""What PyTorch programs do on a card. It runs with two devices."""

import copy
import io
import sys
import threading
from unittest import mock

import torch
import torch.nn.functional as F
from checks import raises, run_all
from torch import nn
from torch.testing import assert_close

FIRST, SECOND = torch.device("cuda", 0), torch.device("cuda", 1)


def check_the_import_stays_light():
    assert {"torch._dynamo", "sympy", "numba", "cupy"}.isdisjoint(sys.modules)
    with open("/proc/self/maps") as maps:  # noqa: PTH123
        assert "libnvJitLink" not in maps.read()


def check_a_name_that_pytorch_has_dropped_cannot_be_hooked():
    """Importing PyTorch has replaced every hooked name in this way, or with `wraps`."""
    from warpgrade.runner.frontends.torch.names import replace

    with raises(AttributeError, "_accelerator_dropped"):
        replace(torch._C, _accelerator_dropped=None)


def check_spellings_of_the_device():
    host = torch.ones(2)
    made = [torch.ones(2, device=each) for each in ("cuda", "cuda:0", torch.device("cuda"), 0)]
    made += [host.cuda(), host.cuda(0), host.to("cuda"), host.to(0), host.to(made[0])]
    made += [torch.tensor([1.0, 1.0], device="cuda"), torch.as_tensor(host.numpy(), device="cuda")]
    made += [torch.cuda.FloatTensor([1, 1]), host.type(torch.cuda.FloatTensor)]
    made += [made[0].new_ones(2), made[0].new_tensor([1, 1]), host.type_as(made[0])]
    with torch.device("cuda"):
        made += [torch.ones(2), torch.tensor([1.0, 1.0]), torch.rand(2) * 0 + 1]
    torch.set_default_device("cuda")
    try:
        made += [torch.ones(2), torch.arange(2.0) * 0 + 1]
        assert torch.get_default_device() == FIRST
    finally:
        torch.set_default_device(None)
    for tensor in made:
        assert type(tensor) is torch.Tensor
        assert (tensor.device, tensor.is_cuda, tensor.tolist()) == (FIRST, True, [1, 1])
        assert isinstance(tensor, torch.cuda.FloatTensor)
        assert tensor.cuda() is tensor
    assert not host.is_cuda


def check_another_thread_has_the_device():
    found = []
    thread = threading.Thread(target=lambda: found.append(torch.ones(3, device="cuda").sum()))
    thread.start()
    thread.join()
    assert (found[0].device, found[0].item()) == (FIRST, 3)


def check_views_share_memory():
    x = torch.arange(24.0, device="cuda").view(2, 3, 4)
    part = x.permute(2, 0, 1)[1:, 1]
    assert (part.stride(), part.data_ptr() - x.data_ptr()) == ((1, 4), 4 * 13)
    part.mul_(-1)
    x[0, :, ::2] = 7
    x.unsqueeze_(0).transpose_(0, 1)
    assert x.flatten()[[0, 1, 2, 12, 13]].tolist() == [7, 1, 7, 12, -13]
    assert x.view(torch.int32)[0, 0, 0, 1].item() == 0x3F800000
    with raises(RuntimeError, "refer to a single memory location"):
        x.view(-1)[1:] = x.view(-1)[:-1]
    grid = torch.arange(600, device="cuda").view(2, 300)
    grid[:, 1:] = grid[:, :-1]
    assert grid[1].tolist() == [300, *range(300, 599)]
    assert torch.ones(2, device="cuda").resize_(5)[:2].tolist() == [1, 1]


def check_indexing():
    host = torch.arange(20).view(4, 5)
    x = host.cuda()
    for tensor in (host, x):
        tensor[tensor % 3 == 0] = -1
        tensor[[0, 2], 1:3] = tensor[torch.tensor([1, 3]), :2]
        tensor[:, 0] += 2
    assert_close(x.cpu(), host)
    assert x[x > 16].tolist() == [17, 19]
    with raises(RuntimeError, "indices should be either on cpu or on the same device"):
        host[x[0, :1] * 0]


def check_printing():
    x = torch.tensor([[1.5, 2.0]], device="cuda", requires_grad=True)
    assert repr(x) == "tensor([[1.5000, 2.0000]], device='cuda:0', requires_grad=True)"
    assert repr(x.sum()) == "tensor(3.5000, device='cuda:0', grad_fn=<SumBackward0>)"
    assert str(x.detach().half()[0, 1]) == "tensor(2., device='cuda:0', dtype=torch.float16)"
    assert (f"{x.sum():.2f}", x.type()) == ("3.50", "torch.cuda.FloatTensor")


def check_errors_of_the_wrong_device():
    x = torch.ones(2, 2, device="cuda")
    for mix in (torch.add, torch.mm, torch.equal, lambda a, b: torch.cat([a, b]), F.linear):
        with raises(RuntimeError, "Expected all tensors to be on the same device"):
            mix(x, torch.ones(2, 2))
    with raises(TypeError, "can't convert cuda:0 device type tensor to numpy"):
        x.numpy()
    with raises(RuntimeError, "there is no device 2"):
        torch.ones(1, device="cuda:2")
    with raises(torch.cuda.OutOfMemoryError, "CUDA out of memory"):
        torch.empty(2**40, device="cuda")
    assert (x * torch.tensor(3.0)).numpy(force=True).sum() == 12


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(ctx, gradient):
        assert threading.current_thread() is threading.main_thread()
        three = torch.full((), 3.0, device="cuda")
        return gradient * three * ctx.saved_tensors[0] ** 2


def check_autograd():
    x = torch.randn(3, device="cuda", dtype=torch.float64, requires_grad=True)
    Cube.apply(x).sum().backward()
    assert_close(x.grad, 3 * x.detach() ** 2)
    assert torch.autograd.gradcheck(Cube.apply, x)
    host = torch.ones(2, requires_grad=True)
    (host.cuda() * 2).cpu().sum().backward()
    assert host.grad.tolist() == [2, 2]
    with torch.inference_mode():
        assert (x.view(3, 1) + 1).is_inference()


def check_training_matches_the_cpu():
    layers = nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()
    host = nn.Sequential(*layers, nn.LayerNorm(8), nn.Linear(8, 3))
    model = copy.deepcopy(host).to("cuda")
    images, labels = torch.randn(4, 1, 6, 6), torch.tensor([0, 1, 2, 0])
    for each, device in ((host, "cpu"), (model, "cuda")):
        optimizer = torch.optim.SGD(each.parameters(), lr=0.1, momentum=0.9)
        for _ in range(2):
            optimizer.zero_grad()
            F.cross_entropy(each(images.to(device)), labels.to(device)).backward()
            nn.utils.clip_grad_norm_(each.parameters(), 1.0)
            optimizer.step()
    assert_close(model.state_dict(), host.state_dict(), check_device=False, atol=1e-4, rtol=1e-4)


def check_attention_and_recurrent_layers():
    x = torch.randn(3, 2, 4)
    for host in (nn.TransformerEncoderLayer(4, 2, 8, 0.0), nn.LSTM(4, 2), nn.GRU(4, 2)):
        model = copy.deepcopy(host).cuda()
        for each, given in ((host, x), (model, x.cuda())):
            each(given)[0].square().sum().backward()
        gradients = ([it.grad for it in each.parameters()] for each in (model, host))
        assert_close(*gradients, check_device=False, atol=1e-4, rtol=1e-4)


def check_saving_and_copying():
    model = nn.Linear(2, 2, device="cuda")
    torch.save(model.state_dict(), file := io.BytesIO())
    loaded = torch.load(io.BytesIO(file.getvalue()))
    assert_close(loaded, model.state_dict())
    assert_close(copy.deepcopy(model).weight, model.weight)
    assert torch.load(io.BytesIO(file.getvalue()), map_location="cpu")["bias"].is_cpu


def check_seeds_and_generators():
    torch.manual_seed(1)
    first, on_host = torch.randn(4, device="cuda"), torch.randn(4)
    assert not torch.equal(first, torch.randn(4, device="cuda"))
    torch.manual_seed(1)
    assert torch.equal(on_host, torch.randn(4))
    state = torch.cuda.get_rng_state()
    assert torch.equal(first, torch.randn(4, device="cuda"))
    torch.cuda.set_rng_state(state)
    assert torch.equal(first, torch.randn(4, device="cuda"))
    generator = torch.Generator("cuda")
    assert isinstance(generator, torch.Generator)
    assert generator.device.type == "cuda"
    draws = [torch.rand(3, device="cuda", generator=generator.manual_seed(n)) for n in (2, 2, 3)]
    assert draws[0].tolist() == draws[1].tolist() != draws[2].tolist()
    with raises(RuntimeError, "Expected a 'cuda' device type for generator"):
        torch.rand(3, device="cuda", generator=torch.Generator())


def check_events():
    start, end = torch.cuda.Event(enable_timing=True), torch.Event(enable_timing=True)
    start.record()
    torch.zeros(2**16, device="cuda")
    end.record()
    with raises(RuntimeError, "may not have reached the event"):
        start.elapsed_time(end)
    end.synchronize()
    assert end.query()
    assert start.elapsed_time(end) > 0


def check_streams_that_wait():
    side, x = torch.cuda.Stream(), torch.ones(64, 2, device="cuda")
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        assert torch.cuda.current_stream() == side != torch.cuda.default_stream()
        x[:, 0].add_(1)
        done = side.record_event()
    x[:, 1].add_(2)
    torch.cuda.current_stream().wait_event(done)
    assert x.sum().item() == 64 * 5


def check_a_stream_that_does_not_wait():
    x = torch.ones(8, device="cuda") + 1
    with torch.cuda.Stream():
        x.sum()  # <- race
    torch.cuda.synchronize()


def check_pinned_memory():
    source, target = torch.arange(8.0).pin_memory(), torch.zeros(8, pin_memory=True)
    assert source.is_pinned()
    assert target[2:].is_pinned()
    assert not torch.ones(2).is_pinned()
    x = source.to("cuda", non_blocking=True)
    target.copy_(x, non_blocking=True)
    fresh = x.to("cpu", non_blocking=True)
    assert target.sum() == 0
    torch.cuda.synchronize()
    assert target.tolist() == fresh.tolist() == source.tolist()
    plain, cudart = torch.ones(4), torch.cuda.cudart()
    torch.cuda.check_error(cudart.cudaHostRegister(plain.data_ptr(), plain.nbytes, 0))
    assert plain.is_pinned()
    cudart.cudaHostUnregister(plain.data_ptr())
    assert not plain.is_pinned()
    loader = torch.utils.data.DataLoader(torch.arange(4), batch_size=4, pin_memory=True)
    assert next(iter(loader)).is_pinned()


def check_properties():
    properties = torch.cuda.get_device_properties("cuda")
    assert (torch.cuda.is_available(), torch.cuda.device_count()) == (True, 2)
    assert (torch.cuda.get_device_capability(), properties.warp_size) == ((8, 0), 32)
    assert "A100" in torch.cuda.get_device_name(0)
    assert torch.cuda.is_bf16_supported()
    assert torch.accelerator.current_accelerator().type == "cuda"
    assert torch.accelerator.current_stream() == torch.cuda.current_stream()
    torch.accelerator.synchronize()
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.benchmark = False
    with torch.cuda.nvtx.range("step"), torch.backends.cudnn.flags(enabled=False):
        assert torch.backends.cudnn.version() is None


def check_memory_figures():
    with torch.cuda.device(1):
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        free = torch.cuda.mem_get_info()[0]
        small, large = torch.empty(1, device="cuda"), torch.empty(2**19, device="cuda")
        assert free - torch.cuda.mem_get_info()[0] == 4 + 2**21
        assert torch.cuda.memory_allocated() == 512 + 2**21
        assert "2048 KiB" in torch.cuda.memory_summary()
        view = small.view(1, 1)
        del small, large
        assert (torch.cuda.memory_allocated(), torch.cuda.memory_reserved()) == (512, 22 * 2**20)
        del view
        torch.cuda.empty_cache()
        assert (torch.cuda.memory_reserved(), torch.cuda.max_memory_allocated()) == (0, 512 + 2**21)
        assert torch.cuda.mem_get_info()[0] == free


def check_two_devices():
    x = torch.arange(6.0, device="cuda").view(2, 3).requires_grad_()
    y = x.t().to("cuda:1") * 2
    y.sum().backward()
    assert (y.device, x.grad.device, x.grad.sum().item()) == (SECOND, FIRST, 12)
    with torch.cuda.device(1):
        made = (
            torch.ones(1, device="cuda"),
            torch.tensor([1], device="cuda"),
            x.to("cuda"),
            x.cuda(),
        )
        assert {each.device for each in made} == {SECOND}
        assert torch.cuda.Stream().device == nn.Linear(1, 1).to("cuda").bias.device == SECOND
    with raises(RuntimeError, "two devices, cuda:0 and cuda:1"):
        x + y.t()


class Doubled(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float32)
    def forward(ctx, x):
        assert x.dtype == torch.float32
        return x * 2

    @staticmethod
    @torch.amp.custom_bwd(device_type="cuda")
    def backward(ctx, gradient):
        return gradient * 2


def check_mixed_precision():
    layer, x = nn.Linear(4, 4).cuda(), torch.randn(2, 4, device="cuda")
    optimizer, scaler = torch.optim.AdamW(layer.parameters()), torch.amp.GradScaler(init_scale=2)
    before = layer.weight.clone()
    with torch.autocast("cuda"):
        assert torch.is_autocast_enabled()
        y = layer(x)
        assert (y.dtype, y.softmax(1).dtype) == (torch.float16, torch.float32)
        loss = Doubled.apply(y).sum()
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    assert not torch.equal(before, layer.weight)
    with torch.amp.autocast("cuda", torch.bfloat16):
        assert (x @ x.t()).dtype == torch.bfloat16
    assert (x @ x.t()).dtype == torch.float32


def check_custom_operators():
    @torch.library.custom_op("course::twice", mutates_args=(), device_types="cuda")
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x + torch.empty(x.shape, device="cuda").copy_(x)

    twice.register_autograd(lambda ctx, gradient: gradient * 2)
    x = torch.ones(2, device="cuda", requires_grad=True)
    twice(x).sum().backward()
    assert x.grad.tolist() == [2, 2]
    library = torch.library.Library("course", "FRAGMENT")
    library.define("negated(Tensor x) -> Tensor")
    library.impl("negated", torch.neg, "CUDA")
    assert torch.ops.course.negated(x.detach()).tolist() == [-1, -1]


def check_small_floats_and_complex_numbers():
    host = torch.tensor([0.1, -2.5, 300.0])
    for dtype in (torch.half, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2):
        assert_close(host.cuda().to(dtype).float().cpu(), host.to(dtype).float())
    row = torch.full((1, 2), 300, dtype=torch.half, device="cuda")
    assert torch.mm(row, row.t(), out_dtype=torch.float32).item() == 180_000
    z = torch.fft.fft(host.cuda())
    assert_close(z.conj().cpu(), torch.fft.fft(host).conj())
    assert_close((z.conj() * z).real.cpu(), torch.fft.fft(host).abs() ** 2)


def check_unwritten_bytes_beside_a_view_are_left_alone():
    for rows in (3, 40):
        x = torch.empty(rows, 2, device="cuda")
        x[:, 0] = 1
        x[:, 0].add_(1)
        assert x[:, 0].sum().item() == 2 * rows
        assert x[[0, 1], [0, 0]].tolist() == [2, 2]
    x[:, 1].sum()  # <- uninitialized


def check_a_write_by_index_leaves_the_rest_unwritten():
    x = torch.empty(6, device="cuda")
    x[torch.tensor([0, 1, 4])] = 5.0
    assert (x[:2].sum() + x[4]).item() == 15
    x[:3].max()  # <- uninitialized


def check_a_value_that_looks_unwritten_is_not():
    assert torch.full((4,), -1, device="cuda").sum().item() == -4


def check_a_convolutions_gradient_reads_only_what_it_needs():
    weight, above = torch.ones(1, 1, 3, device="cuda"), torch.ones(1, 1, 2, device="cuda")
    assert torch.nn.grad.conv1d_input((1, 1, 4), weight, above).tolist() == [[[1, 2, 2, 1]]]
    x = torch.ones(1, 1, 4, device="cuda")
    assert torch.nn.grad.conv1d_weight(x, weight.shape, above).tolist() == [[[2, 2, 2]]]
    torch.nn.grad.conv1d_weight(torch.empty_like(x), weight.shape, above)  # <- uninitialized


def check_gradients_of_halves_are_summed_in_float32():
    options = {"device": "cuda", "dtype": torch.bfloat16}
    bias, table = (torch.zeros(1, 8, **options, requires_grad=True) for _ in range(2))
    rows = F.embedding(torch.zeros(4096, device="cuda").long(), table)
    normed = F.layer_norm(torch.randn(4096, 8, **options), (8,), None, bias[0])
    (normed + rows).backward(torch.ones_like(rows))
    assert normed.dtype == torch.bfloat16
    assert bias.grad.tolist() == table.grad.tolist() == [[4096] * 8]


def check_compile_can_be_switched_off():
    assert torch.compile(abs, disable=True) is abs
    with mock.patch.dict("os.environ", TORCH_COMPILE_DISABLE="1"):
        assert torch.compile(fullgraph=True)(abs) is abs


def check_what_cannot_work_is_refused_by_name():
    from torch.utils.cpp_extension import load_inline

    attempts = {
        "torch.compile": lambda: torch.compile(abs),  # <- unsupported
        "torch.cuda.CUDAGraph": lambda: torch.cuda.CUDAGraph(),  # <- unsupported
        "torch.profiler.profile": lambda: torch.profiler.profile(),  # <- unsupported
        "load_inline": lambda: load_inline("mine", ""),  # <- unsupported
        "init_process_group": lambda: torch.distributed.init_process_group(),  # <- unsupported
        "_cuda_sleep": lambda: torch.cuda._sleep(1),  # <- unsupported
        "GreenContext": lambda: torch.cuda.GreenContext(),  # <- unsupported
        "cuFFT": lambda: torch.backends.cuda.cufft_plan_cache.size,  # <- unsupported
        "nested": lambda: torch.nested.nested_tensor([torch.ones(1).cuda()])[0],  # <- unsupported
        "sparse": lambda: torch.eye(2, device="cuda").to_sparse(),  # <- unsupported
    }
    for name, attempt in attempts.items():
        with raises(RuntimeError, name):
            attempt()


def check_numba_takes_and_gives_tensors():
    from numba import cuda

    @cuda.jit
    def double(values):
        values[cuda.grid(1)] *= 2

    x = torch.arange(8.0, device="cuda")
    double[1, 8](x)
    double[1, 4](cuda.as_cuda_array(x[::2]))
    assert x.tolist() == [0, 2, 8, 6, 16, 10, 24, 14]
    array = cuda.to_device(x.cpu().numpy())
    torch.as_tensor(array, device="cuda").zero_()
    assert not array.copy_to_host().any()


def check_a_tensor_has_no_room_to_spare():
    from numba import cuda

    @cuda.jit
    def spill(values):
        values[cuda.grid(1)] = 1  # <- out-of-bounds

    spill[1, 4](torch.empty(3, device="cuda"))


def check_cupy_takes_and_gives_tensors():
    import cupy

    x = torch.ones(2, 3, device="cuda")
    cupy.asarray(x)[0] += 1
    cupy.from_dlpack(x.t())[2] += 1
    assert x.tolist() == [[2, 2, 3], [1, 1, 2]]
    array = cupy.zeros(3)
    torch.as_tensor(array, device="cuda")[0] = 1
    torch.from_dlpack(array)[1] = 2
    torch.tensor(array, device="cuda")[2] = 3
    assert array.tolist() == [1, 2, 0]


run_all(globals())
